package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/** A new token, with the id by which the audit log names it and by which it can be revoked. */
public record TokenReport(String token, String id, @Nullable Long expiresAtMillis) {}
