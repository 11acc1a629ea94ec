/**
 * Appends `progress` to `message` as a percentage, if it is known.
 * @param {string} message
 * @param {number} [progress] from 0 to 1
 */
export const formatProgress = (message, progress) => (progress ? `${message} ${Math.floor(100 * progress)}%` : message);

/** @param {number} [progress] from 0 to 1 */
export const formatLoadingMessage = (progress) => formatProgress("The pond is loading…", progress);
