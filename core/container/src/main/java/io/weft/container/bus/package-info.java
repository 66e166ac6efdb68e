/** A container's side of its app bus: where messages go, and how it comes and goes. */
@NullMarked
package io.weft.container.bus;

import org.jspecify.annotations.NullMarked;
