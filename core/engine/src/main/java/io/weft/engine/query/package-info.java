@NullMarked
package io.weft.engine.query;

import org.jspecify.annotations.NullMarked;
