/**
 * What every decision of the engine is made of. Begin with {@link io.weft.engine.decision.Ledger},
 * which applies entries and collects effects. {@link io.weft.engine.decision.Lifecycle} has the
 * rules for starting and ending containers and apps, which the other packages share.
 */
@NullMarked
package io.weft.engine.decision;

import org.jspecify.annotations.NullMarked;
