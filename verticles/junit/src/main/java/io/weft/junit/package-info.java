/** Tests masters and verticles on a real cluster. */
@NullMarked
package io.weft.junit;

import org.jspecify.annotations.NullMarked;
