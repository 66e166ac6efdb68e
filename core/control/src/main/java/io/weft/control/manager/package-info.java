/** A ResourceManager's part: it runs an engine for as long as it has the lead. */
@NullMarked
package io.weft.control.manager;

import org.jspecify.annotations.NullMarked;
