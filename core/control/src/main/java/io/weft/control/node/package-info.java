/** A NodeManager's part: it finds the active ResourceManager, and does what that orders. */
@NullMarked
package io.weft.control.node;

import org.jspecify.annotations.NullMarked;
