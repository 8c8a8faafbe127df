// Prints cldr.txt from the Unicode CLDR data that Node.js carries.
// @ts-check

const languages = `af am ar as az be bg bn bs ca cs cy da de el en es et eu fa fi fil fo fr ga gl gu he hi hr hu hy id
  is it ja ka kk km kn ko ky lb lo lt lv mk ml mn mr ms mt my nb ne nl nn or pa pl ps pt ro ru si sk sl sq sr sv sw ta
  te th tk tr uk ur uz vi yue zh zu`.split(/\s+/)

/** Regions whose words differ from their language's. @type {Record<string, string[]>} */
const regions = {ar: ['ar-SY', 'ar-DZ', 'ar-MA'], de: ['de-AT'], es: ['es-MX', 'es-PE'], fr: ['fr-CA'], pt: ['pt-PT'], zh: ['zh-Hant'], sr: ['sr-Latn'], bs: ['bs-Cyrl'], uz: ['uz-Cyrl']}

const units = /** @type {const} */ (['year', 'month', 'week', 'day', 'hour', 'minute', 'second'])
const widths = /** @type {const} */ (['long', 'short', 'narrow'])
const counts = [1, 2, 3, 5, 7, 11, 21, 22, 100]

/** @param {string} text */
const words = text => text.toLowerCase().match(/(?:(?![\u02b9-\u02bf])[\p{L}\p{M}])+|\d+/gu) ?? []
/** @param {string} text */
const plain = text => text.replace(/\p{Cf}/gu, '')
/** @param {string} text */
const letters = text => words(plain(text)).filter(word => !/\d/.test(word))

/** @typedef {(meaning: string, phrase: string) => void} Add */

/** @param {string} locale @param {Add} add */
function calendar(locale, add) {
  /** @param {Intl.DateTimeFormatOptions} options @param {number} at */
  const parts = (options, at) =>
    new Intl.DateTimeFormat(locale, {calendar: 'gregory', numberingSystem: 'latn', timeZone: 'UTC', ...options}).formatToParts(at)
  for (const width of /** @type {const} */ (['long', 'short'])) {
    for (let month = 0; month < 12; month++) {
      const at = Date.UTC(2024, month, 15)
      add(`month ${month + 1}`, parts({month: width}, at).map(part => part.value).join(''))
      add(`month ${month + 1}`, parts({month: width, day: 'numeric'}, at).find(part => part.type === 'month')?.value ?? '')
    }
    for (let day = 1; day <= 7; day++) {
      const at = Date.UTC(2024, 0, day)
      add('weekday', parts({weekday: width}, at)[0].value)
      add('weekday', parts({weekday: width, month: 'long', day: 'numeric'}, at).find(part => part.type === 'weekday')?.value ?? '')
    }
  }
  for (const [half, hour] of /** @type {const} */ ([['am', 9], ['pm', 15]])) {
    add(half, parts({hour: 'numeric', hour12: true}, Date.UTC(2024, 0, 1, hour)).find(part => part.type === 'dayPeriod')?.value ?? '')
  }
  for (const dateStyle of /** @type {const} */ (['full', 'long', 'medium'])) {
    for (const part of parts({dateStyle, timeStyle: 'short'}, 0)) {
      if (part.type === 'literal' || part.type === 'era') letters(part.value).forEach(word => add('filler', word))
    }
  }
}

/** Works out what each word of the phrases for "3 days ago" and "in 3 days" stands for.
 * @param {string} locale @param {Add} add */
function relative(locale, add) {
  /** @type {Array<{unit: string, way: string, count: number, words: string[]}>} */
  const phrases = []
  for (const unit of units) for (const style of widths) {
    const named = new Intl.RelativeTimeFormat(`${locale}-u-nu-latn`, {style, numeric: 'auto'})
    const counted = new Intl.RelativeTimeFormat(`${locale}-u-nu-latn`, {style})
    for (const count of [-2, -1, 0, 1, 2]) {
      const name = named.format(count, unit)
      if (name !== counted.format(count, unit) && (unit !== 'hour' && unit !== 'minute')) add(`named ${unit} ${count}`, name)
    }
    for (const count of counts) {
      for (const [way, sign] of /** @type {const} */ ([['past', -1], ['future', 1]])) {
        const text = counted.format(sign * count, unit)
        if (!/[-+−]\D{0,2}\d/.test(text)) phrases.push({unit, way, count, words: letters(text)})
      }
      if (style === 'narrow') continue
      const text = new Intl.NumberFormat(locale, {style: 'unit', unit, unitDisplay: style, numberingSystem: 'latn'}).format(count)
      phrases.push({unit, way: '', count, words: letters(text)})
    }
  }
  /** @param {string} word */
  const uses = word => phrases.filter(phrase => phrase.words.includes(word))
  /** @template T @param {T[]} list */
  const only = list => new Set(list).size === 1 ? list[0] : undefined
  // A word that goes with several units gives the direction, or nothing.
  /** @param {string} word */
  const isShared = word => new Set(uses(word).map(use => use.unit)).size > 2
  /** @param {string} word */
  const isMarker = word => isShared(word) && Boolean(only(uses(word).map(use => use.way)))
  for (const word of new Set(phrases.flatMap(phrase => phrase.words))) {
    const all = uses(word), unit = only(all.map(use => use.unit)), way = only(all.map(use => use.way))
    if (isShared(word)) {
      add(way || 'filler', word)
    } else if (unit) {
      const count = only(all.map(use => use.count === 21 ? 1 : use.count)) ?? 0
      const hasWay = way && all.some(use => !use.words.some(isMarker))
      add(`unit ${unit} ${count <= 2 && (count < 2 || locale.match(/^(ar|he)/)) ? count : 0}${hasWay ? ' ' + way : ''}`, word)
    }
  }
}

console.log(`# Written by generate.mjs from Unicode CLDR ${process.versions.cldr}, © Unicode, Inc., under the Unicode License v3.`)
for (const language of languages) {
  /** @type {Map<string, Set<string>>} */
  const meanings = new Map()
  /** @type {Add} */
  const add = (meaning, phrase) => {
    if (letters(phrase).length) meanings.set(meaning, (meanings.get(meaning) ?? new Set()).add(words(plain(phrase)).join(' ')))
  }
  for (const locale of [language, ...regions[language] ?? []]) {
    calendar(locale, add)
    relative(locale, add)
  }
  console.log(`[${language}]`)
  for (const [meaning, phrases] of meanings) console.log(`${meaning}: ${[...phrases].join('|')}`)
}
