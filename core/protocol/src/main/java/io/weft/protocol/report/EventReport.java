package io.weft.protocol.report;

import io.weft.api.AppId;
import org.jspecify.annotations.Nullable;

/**
 * Something that a user did, or that befell the cluster.
 *
 * @param number rises by one with each, through takeovers too
 * @param kind one word; later versions may add others
 * @param user who did it, or null if nobody did
 */
public record EventReport(
    long number,
    long atMillis,
    String kind,
    @Nullable String user,
    @Nullable AppId app,
    @Nullable String node,
    String message) {}
