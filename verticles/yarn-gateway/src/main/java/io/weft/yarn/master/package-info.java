/** The Weft master of a YARN app. It knows no type of Hadoop's. */
@NullMarked
package io.weft.yarn.master;

import org.jspecify.annotations.NullMarked;
