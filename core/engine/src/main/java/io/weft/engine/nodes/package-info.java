@NullMarked
package io.weft.engine.nodes;

import org.jspecify.annotations.NullMarked;
