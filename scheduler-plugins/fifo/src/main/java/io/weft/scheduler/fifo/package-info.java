/** The FIFO scheduler plugin. */
@NullMarked
package io.weft.scheduler.fifo;

import org.jspecify.annotations.NullMarked;
