package io.weft.engine.decision;

import io.weft.engine.state.Entry;
import java.util.List;

/**
 * The result of one call. Neither its effects nor its reply may leave before its entries are
 * committed.
 */
public record Decision<R>(List<Entry> entries, List<Effect> effects, R reply) {}
