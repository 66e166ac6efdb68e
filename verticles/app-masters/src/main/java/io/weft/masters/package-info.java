/**
 * The built-in masters, which use only the public SDK. {@link io.weft.masters.batch} runs an app's
 * tasks, and {@link io.weft.masters.service} runs its services. Both save their state through
 * {@link io.weft.masters.Checkpoints}.
 */
@NullMarked
package io.weft.masters;

import org.jspecify.annotations.NullMarked;
