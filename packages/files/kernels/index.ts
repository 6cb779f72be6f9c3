export { start } from './bytes';
export { packCsvNumbers } from './csv-numbers';
export { splitCsv, splitEnd, splitLine, splitSawSpecials } from './csv-rows';
export { packCsvTexts } from './csv-texts';
export { doubleSpelt } from './doubles';
// Exported so that they are not inlined, which would leave the loop over cells no registers.
export { copyJson, copyQuoted, copyString } from './json-cells';
export {
  flattenJson,
  listSkimmedKeys,
  skimCellCount,
  skimEnd,
  skimJson,
  skimLineFeeds,
} from './json-records';
export { writeJsonLines } from './json-rows';
export { areKnownCells } from './known-cells';
export { digestTexts } from './sha-256';
export { packSnappy, snappyOutputEnd, unpackSnappy } from './snappy';
export { spellIntegers } from './spellings';
export { loadDataEnd, writeLoadData } from './tables/load-data';
export { spellPackedCells } from './tables/packed-cells';
