/** The files that containers start with, and those that they leave. */
@NullMarked
package io.weft.nm.files;

import org.jspecify.annotations.NullMarked;
