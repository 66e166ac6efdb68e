package io.weft.sdk.internal;

/**
 * The answer to an external master that begins an attempt.
 *
 * @param config the master's config, with the secrets that a shown spec hides
 */
public record Attachment(int attempt, String config) {}
