package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/** A token, with the id by which it can be revoked and the audit log names it. */
public record TokenReport(String token, String id, @Nullable Long expiresAtMillis) {}
