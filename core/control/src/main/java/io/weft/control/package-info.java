/** Sessions between daemons, over a wire and a loop that are handed in. */
@NullMarked
package io.weft.control;

import org.jspecify.annotations.NullMarked;
