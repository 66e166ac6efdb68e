/** What the built-in masters share. */
@NullMarked
package io.weft.masters;

import org.jspecify.annotations.NullMarked;
