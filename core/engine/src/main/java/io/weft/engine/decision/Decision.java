package io.weft.engine.decision;

import io.weft.engine.state.Entry;
import java.util.List;

/**
 * The result of one call to the engine. The effects and the reply must wait until the entries are
 * committed.
 */
public record Decision<R>(List<Entry> entries, List<Effect> effects, R reply) {}
