package io.weft.engine.apps;

import io.weft.api.AppSpec;
import io.weft.engine.state.App;
import io.weft.protocol.Caller;
import org.jspecify.annotations.Nullable;

/**
 * A spec that is about to come into force.
 *
 * @param caller who asks
 * @param owner whose app it is or will be, which may be a colleague of the caller
 * @param spec the spec as it will be stored, with the group that the app will have
 * @param updated the live app that changes, or null for a new app
 */
public record Proposal(Caller caller, String owner, AppSpec spec, @Nullable App updated) {}
