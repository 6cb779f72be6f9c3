import type { ComponentKind } from '@faucet/core';
import { Argument, type Command, type Option } from 'commander';
import { COMPONENT_KINDS, componentsOf } from '../components.ts';
import { blocks } from '../config-blocks.ts';

/** Each asks `faucet __complete`, so that none goes stale, and falls back on file names. */
const SCRIPTS: Readonly<Record<string, string>> = {
  bash: `_faucet() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    COMPREPLY+=("\${word#--*=}")
  done < <(faucet __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _faucet faucet
`,
  zsh: `_faucet() {
  local -a found=(\${(f)"$(faucet __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe faucet found; else compset -P '--*='; _files; fi
}
compdef _faucet faucet
`,
  fish: `function __faucet_finds
    set -l current (commandline -ct)
    set -g __faucet_found (faucet __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
    set -q __faucet_found[1]
end
complete -c faucet -n __faucet_finds -f -a '$__faucet_found'
`,
};

type Candidate = readonly [word: string, description?: string];

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('print a script that completes commands and flags in a shell')
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SCRIPTS)))
    .action((shell: string): void => void process.stdout.write(SCRIPTS[shell]!));
  program
    .command('__complete', { hidden: true })
    .argument('<words...>')
    .action((words: string[]): void => {
      for (const candidate of complete(program, words)) process.stdout.write(`${candidate.join('\t')}\n`);
    });
}

/** What the last of these words may become. */
function complete(program: Command, typed: readonly string[]): Candidate[] {
  const words = withValuesJoined(typed);
  const last = words.pop()!;
  let command = program;
  const operands: string[] = [];
  let awaiting: Option | undefined;
  for (const word of words) {
    const subcommand = command.commands.find((each) => each.name() === word);
    if (awaiting !== undefined) awaiting = undefined;
    else if (word.startsWith('-')) awaiting = optionTakingValue(command, word);
    else if (subcommand !== undefined) command = subcommand;
    else operands.push(word);
  }
  const candidates = awaiting === undefined ? candidatesAt(command, operands, last) : valuesOf(awaiting);
  return candidates.filter(([word]) => word.startsWith(last));
}

/** Bash splits `--flag=value` into three words. */
function withValuesJoined(words: readonly string[]): string[] {
  const joined: string[] = [];
  words.forEach((word, index) => {
    if (index > 0 && (word === '=' || words[index - 1] === '=')) joined[joined.length - 1] += word;
    else joined.push(word);
  });
  return joined;
}

function candidatesAt(command: Command, operands: readonly string[], word: string): Candidate[] {
  const help = command.createHelp();
  const flag = /^(--[^=]+)=/.exec(word)?.[1];
  if (flag !== undefined)
    return valuesOf(optionTakingValue(command, flag)).map(([value, ...rest]) => [
      `${flag}=${value}`,
      ...rest,
    ]);
  if (word.startsWith('-')) return optionsOf(command).map(({ long, description }) => [long!, description]);
  if (command.commands.length > 0)
    return help.visibleCommands(command).map((each) => [each.name(), each.description()]);
  if (command.name() === 'schema') return schemaCandidates(operands);
  return (command.registeredArguments[operands.length]?.argChoices ?? []).map((choice) => [choice]);
}

function schemaCandidates([subject, type]: readonly string[]): Candidate[] {
  if (subject === undefined) return ['config', ...blocks().keys(), ...COMPONENT_KINDS].map((word) => [word]);
  return type === undefined ? typesOf(COMPONENT_KINDS.find((kind) => kind === subject)) : [];
}

function typesOf(kind: ComponentKind | undefined): Candidate[] {
  return kind === undefined ? [] : componentsOf(kind).map(({ type, summary }) => [type, summary]);
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

function optionTakingValue(command: Command, flag: string): Option | undefined {
  return optionsOf(command).find(
    ({ long, short, required }) => required && (flag === long || flag === short),
  );
}

function valuesOf(option: Option | undefined): Candidate[] {
  const kind = COMPONENT_KINDS.find((each) => option?.flags === `--${each} <type>`);
  if (kind !== undefined) return typesOf(kind);
  return (option?.argChoices ?? []).map((choice) => [choice]);
}
