package io.weft.protocol.report;

import io.weft.api.AppId;

/**
 * The app that a submit made or changed, now or when its idempotency key was first used.
 *
 * @param id the app
 * @param revision the one to wait for
 * @param version what that revision runs
 * @param changed false if the app was already as it was asked to be
 */
public record SubmitReport(AppId id, int revision, int version, boolean changed) {}
