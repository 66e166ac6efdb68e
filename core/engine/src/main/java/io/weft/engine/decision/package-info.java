@NullMarked
package io.weft.engine.decision;

import org.jspecify.annotations.NullMarked;
