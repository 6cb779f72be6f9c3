/** For each column type, SQL for its edge values and then for seeded ones. */
export function mysqlValues(isMariadb, seed) {
  let state = seed;
  const random = (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const digits = (count) => Array.from({ length: count }, () => random(10)).join('');
  const hex = (bytes) => Array.from({ length: 2 * bytes }, () => random(16).toString(16)).join('');
  const sign = () => (random(2) ? '-' : '');
  const clock = (hours) => `${random(hours)}:${random(60)}:${random(60)}.${digits(6)}`;
  const day = () => `${1971 + random(60)}-${1 + random(12)}-${1 + random(28)}`;
  const double = (range) =>
    `${sign()}${1 + random(9)}.${digits(1 + random(17))}e${random(2 * range) - range}`;
  const quoted = (...texts) => texts.map((text) => `'${text}'`);
  const types = {
    year: [['0', '1901', '2155']],
    'bit(1)': [['0', '1']],
    'bit(13)': [['0', '8191']],
    'bit(64)': [['0'], () => `0x${hex(8)}`],
    float: [['0', '0.1', '-3.4e38', '1e-45'], () => double(30)],
    'float(7,2)': [['1.15']],
    double: [['-0e0', '5e-324', '1e21'], () => double(300)],
    'decimal(65,30)': [['0', '-0.000000001'], () => `${sign()}${digits(35)}.${digits(30)}`],
    'decimal(9,9)': [['0'], () => `${sign()}0.${digits(9)}`],
    'decimal(18,0)': [['0'], () => sign() + digits(18)],
    'decimal(7,2) zerofill': [['1.5', '0']],
    date: [quoted('0000-00-00', '2025-00-10', '9999-12-31'), () => `'${day()}'`],
    "enum('a','it''s','é,','')": [['1', '2', '3', '4']],
    [`set(${quoted(...Array.from({ length: 64 }, (_, index) => `m${index}`))})`]: [
      ['0'],
      () => `0x${hex(8)} + 0`,
    ],
    'char(100)': [quoted('', ' a  ', '😀é')],
    'varchar(300)': [quoted('', 'a  ', '😀')],
    longtext: [["repeat('é', 70000)"]],
    'binary(4)': [["x''", "x'0100'", "x'2020'", "x'01202020'"]],
    'varbinary(9)': [["x''", "x'00'"], () => `x'${hex(9)}'`],
    mediumblob: [["x''"], () => `x'${hex(30)}'`],
    'varchar(40) character set latin1': [["x'80818d9e9fff'"], () => `x'${hex(30).replaceAll('00', '01')}'`],
    'text character set cp1251': [quoted('Жук')],
    'char(9) character set utf16': [quoted('😀 é ', 'Ā')],
    'char(9) character set utf32': [quoted('😀 é ')],
    'varchar(9) character set sjis': [quoted('表ｱa')],
    geometry: [["st_geomfromtext('LINESTRING(1 2, 3.5 4)')", 'point(1, 2)']],
    json: [
      [
        ...quoted(
          'null',
          '"a\\\\n😀"',
          '{"bb": [1, -40000, 18446744073709551615, 1.0, true], "a": {}, "": []}',
        ),
        "json_array(repeat('x', 70000), 70000, -1, json_object('k', 4294967295))",
        "json_array(1.50, cast('2020-01-02' as date), cast('-10:02:03.5' as time(1)), cast('2020-01-02 03:04:05' as datetime))",
        ...(isMariadb
          ? []
          : ["json_array(x'00ff', cast(repeat('a', 57) as binary), cast(repeat('a', 200) as binary))"]),
        'json_array(1e15, 1e14, 1e16, 1e-15, 1e-16, 1e-14, 1234567890123456.5e0)',
      ],
      () => `json_array(${double(25)}, ${double(25)}, ${double(25)}, ${double(200)})`,
    ],
    'int as (id * 2) virtual': [['default']],
    'int as (id * 3) stored': [['default']],
    'int invisible': [['7']],
  };
  for (const [name, bits] of Object.entries({
    tinyint: 8n,
    smallint: 16n,
    mediumint: 24n,
    int: 32n,
    bigint: 64n,
  })) {
    types[name] = [[-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n, -1]];
    types[`${name} unsigned`] = [[0, 2n ** bits - 1n]];
  }
  for (const scale of [0, 1, 3, 6]) {
    types[`time(${scale})`] = [
      quoted('-838:59:59', '-00:00:00.1', '00:00:00'),
      () => `'${sign()}${clock(838)}'`,
    ];
    for (const name of ['datetime', 'timestamp'])
      types[`${name}(${scale}) null`] = [quoted('0000-00-00 00:00:00'), () => `'${day()} ${clock(24)}'`];
  }
  if (isMariadb) {
    const group = () => (random(2) ? '0' : hex(2));
    types.uuid = [
      quoted('123e4567-e89b-12d3-a456-426655440000', '01890a5d-ac96-474b-bcce-b302099a8000'),
      () => `'${hex(6)}4${hex(1)}f8${hex(7)}f'`,
    ];
    types.inet4 = [quoted('10.0.0.0', '0.0.0.0')];
    types.inet6 = [
      quoted('::', '::1', '::1.2.3.4', '::ffff:1.2.3.4'),
      () => `'${Array.from({ length: 8 }, group).join(':')}'`,
    ];
    types['text compressed'] = [["''", "'short'", "repeat('long', 500)"]];
    types['varchar(255) compressed character set latin1'] = [["''", "repeat('é', 255)"]];
  }
  return Object.entries(types).map(([type, [edges, seeded]]) => ({
    type,
    valueAt: (row) =>
      row === 0 ? 'null' : String(edges[row - 1] ?? seeded?.() ?? edges[row % edges.length]),
  }));
}
