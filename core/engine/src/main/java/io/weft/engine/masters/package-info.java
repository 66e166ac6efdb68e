/**
 * Answers apps' masters, which ask for containers, launch and stop them, and save checkpoints.
 * Begin with {@link io.weft.engine.masters.MasterCalls}.
 */
@NullMarked
package io.weft.engine.masters;

import org.jspecify.annotations.NullMarked;
