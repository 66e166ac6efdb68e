package io.weft.protocol.report;

import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Container;
import java.util.List;
import java.util.Map;

/**
 * An app with all its containers, oldest first, as it stood at one moment. Taking one copies
 * references only, so the walk over a million containers can leave the engine's thread.
 *
 * @param inherited by group, how many tasks a rerun leaves out
 */
public record AppSnapshot(
    AppSpec spec, AppState state, List<Container> containers, Map<String, Integer> inherited) {}
