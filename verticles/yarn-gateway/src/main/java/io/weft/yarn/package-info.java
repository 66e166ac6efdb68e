/** The YARN gateway of a ResourceManager. */
@NullMarked
package io.weft.yarn;

import org.jspecify.annotations.NullMarked;
