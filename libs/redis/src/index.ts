export { foldText, indexWords, queryWords } from './typeahead/fold.js';
