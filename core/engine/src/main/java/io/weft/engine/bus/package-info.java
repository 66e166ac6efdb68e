@NullMarked
package io.weft.engine.bus;

import org.jspecify.annotations.NullMarked;
