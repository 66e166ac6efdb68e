/**
 * Who gets which room. All of it is derived from the state and the policy, so nothing here is
 * journaled, and a new engine rebuilds it.
 */
@NullMarked
package io.weft.engine.scheduling;

import org.jspecify.annotations.NullMarked;
