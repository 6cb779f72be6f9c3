const DAY = 86_400;

/** A time zone. All its times are seconds since 1970. */
export class Zone {
  /** UTC needs none, and making one costs tens of milliseconds. */
  readonly #format: Intl.DateTimeFormat | undefined;

  /** Throws a RangeError for an unknown name. */
  constructor(name: string) {
    this.#format =
      name === 'UTC'
        ? undefined
        : new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  /** How far its clocks are ahead of UTC at this instant. */
  offsetAt(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(this.#format?.format(instant * 1000) ?? '') ?? [];
    const distance = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return sign === '-' ? 0 - distance : distance;
  }

  /** When its clocks first show this time. A time that they skip moves on by the length of the gap. */
  instantOf(onClocks: number): number {
    const [before, after] = [this.offsetAt(onClocks - DAY), this.offsetAt(onClocks + DAY)];
    const offset = [before, after].find((each) => this.offsetAt(onClocks - each) === each);
    return onClocks - (offset ?? before);
  }
}
