package io.weft.protocol.report;

/** A link that signs a browser in. */
public record LinkReport(String url) {}
