/**
 * The interface of scheduler plugins. This package is public.
 *
 * <p>A plugin supplies policy, and the engine does all accounting and placement. So a plugin needs
 * no recovery code, and cannot overbook a node.
 */
@NullMarked
package io.weft.api.scheduler;

import org.jspecify.annotations.NullMarked;
