// Writes docs/commands.md from the built commands. With --check, fails instead when the file is out of date.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Config } from '@oclif/core'

const root = fileURLToPath(new URL('..', import.meta.url))
const page = `${root}docs/commands.md`

// What this user has installed or linked is no part of the reference.
const config = await Config.load({ root, userPlugins: false, devPlugins: false })
const commands = config.commands
  .filter(({ hidden, id, aliases, hiddenAliases }) => !hidden && ![...aliases, ...hiddenAliases].includes(id))
  .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))

const text = `${[
  '# Command reference',
  '<!-- Written by scripts/reference.js from the commands themselves. Change the command, then run the script. -->',
  'Each command prints the same with `--help`.',
  table(
    ['Command', 'What it does'],
    commands.map((each) => [`[${nameOf(each)}](#sitectl-${nameOf(each).replaceAll(' ', '-')})`, summaryOf(each)]),
  ),
  ...commands.flatMap(sectionOf),
].join('\n\n')}\n`

if (!process.argv.includes('--check')) writeFileSync(page, text)
else if (!existsSync(page) || readFileSync(page, 'utf8') !== text) {
  console.error('docs/commands.md is out of date. Run: npm run build && node scripts/reference.js')
  process.exitCode = 1
}

function sectionOf(command) {
  const args = Object.values(command.args).filter(({ hidden }) => !hidden)
  const flags = Object.values(command.flags)
    .filter(({ hidden }) => !hidden)
    .sort((a, b) => Number(Boolean(a.helpGroup)) - Number(Boolean(b.helpGroup)))
  const words = args.map(({ name, required }) => {
    const word = `${name.toUpperCase()}${command.strict === false ? '...' : ''}`
    return required ? word : `[${word}]`
  })
  const usage = command.usage ?? [nameOf(command), ...words, ...(flags.length > 0 ? ['[FLAGS]'] : [])].join(' ')
  const rows = [
    ...args.map((arg) => [`\`${arg.name.toUpperCase()}\``, meaningOf(arg)]),
    ...flags.map((flag) => [`\`${spellingOf(flag)}\``, meaningOf(flag)]),
  ]
  const examples = (command.examples ?? []).map((each) => filled(each.command ?? each, command))
  return [
    `## sitectl ${nameOf(command)}`,
    code([usage].flat().map((line) => `sitectl ${filled(line, command)}`)),
    filled([command.summary, command.description].filter(Boolean).join(' '), command),
    ...(rows.length > 0 ? [table(['Option', 'Meaning'], rows)] : []),
    ...(examples.length > 0 ? [code(examples)] : []),
  ]
}

function nameOf({ id }) {
  return id.replaceAll(':', ' ')
}

function summaryOf(command) {
  return filled(command.summary ?? command.description ?? '', command).split('\n')[0]
}

function spellingOf({ name, char, type, options, helpValue, allowNo }) {
  const value = type === 'option' ? ` ${helpValue ?? options?.join('|') ?? 'VALUE'}` : ''
  return `${char ? `-${char}, ` : ''}--${allowNo ? '[no-]' : ''}${name}${value}`
}

function meaningOf({ summary, description, type, multiple, default: fallback }) {
  const hasDefault = type !== 'boolean' && ['string', 'number'].includes(typeof fallback)
  return [summary ?? description, multiple && 'Repeatable.', hasDefault && `Default: \`${fallback}\`.`]
    .filter(Boolean)
    .join(' ')
}

/** oclif's own commands write their help as templates, and their names with colons. */
function filled(template, command) {
  return template
    .replaceAll('<%= config.bin %>', 'sitectl')
    .replaceAll('<%= command.id %>', nameOf(command))
    .replaceAll(/<%= config\.scopedEnvVarKey\('(\w+)'\) %>/g, 'SITECTL_$1')
    .replaceAll(/<%- [\w.]+ \|\| "([^"]*)" %>/g, '$1')
    .replaceAll(command.id, nameOf(command))
    .replace(/^\$ /, '')
    .trim()
}

function table(headings, rows) {
  const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`
  return [row(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(row)].join('\n')
}

function code(lines) {
  return ['```sh', ...lines, '```'].join('\n')
}
