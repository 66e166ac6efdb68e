@NullMarked
package io.weft.nm.jvm;

import org.jspecify.annotations.NullMarked;
