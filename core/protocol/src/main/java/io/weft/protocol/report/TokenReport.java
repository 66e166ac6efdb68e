package io.weft.protocol.report;

/** A new token. */
public record TokenReport(String token) {}
