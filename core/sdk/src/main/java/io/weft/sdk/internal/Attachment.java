package io.weft.sdk.internal;

/**
 * The answer to a master that starts outside the cluster.
 *
 * @param config the master's own, with the secrets that a shown spec hides
 */
public record Attachment(int attempt, String config) {}
