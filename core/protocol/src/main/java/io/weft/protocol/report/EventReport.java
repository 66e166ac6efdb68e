package io.weft.protocol.report;

import io.weft.api.AppId;
import org.jspecify.annotations.Nullable;

/**
 * Something that a user did, or that happened to the cluster.
 *
 * @param number rises by one with each event, across takeovers too
 * @param kind one word; later versions may add other kinds
 * @param user who caused the event, or null if no user did
 */
public record EventReport(
    long number,
    long atMillis,
    String kind,
    @Nullable String user,
    @Nullable AppId app,
    @Nullable String node,
    String message) {}
