/**
 * The ResourceManager's decisions. One thread calls {@link io.weft.engine.Engine}; time is an input
 * and I/O is a return value, so the same calls always give the same results.
 */
@NullMarked
package io.weft.engine;

import org.jspecify.annotations.NullMarked;
