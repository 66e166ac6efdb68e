@NullMarked
package io.weft.nm.launch;

import org.jspecify.annotations.NullMarked;
