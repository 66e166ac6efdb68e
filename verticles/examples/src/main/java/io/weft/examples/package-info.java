/** Verticles that the manual deploys. They are compiled against Vert.x alone. */
@NullMarked
package io.weft.examples;

import org.jspecify.annotations.NullMarked;
