@NullMarked
package io.weft.engine.masters;

import org.jspecify.annotations.NullMarked;
