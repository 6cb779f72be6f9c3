export const EVENT_KINDS = ['job', 'dataset'] as const;
