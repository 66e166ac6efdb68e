package io.weft.protocol.report;

import io.weft.api.AppId;

/** The app that a submit made, now or when its idempotency key was first used. */
public record SubmitReport(AppId id) {}
