export const OLDEST_REDIS = 7;
