/**
 * The FIFO scheduler plugin, which has a single queue and no settings. {@link
 * io.weft.scheduler.fifo.FifoPlugin} is the whole plugin.
 */
@NullMarked
package io.weft.scheduler.fifo;

import org.jspecify.annotations.NullMarked;
