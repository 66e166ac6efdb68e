@NullMarked
package io.weft.engine.apps;

import org.jspecify.annotations.NullMarked;
