/** The master of every app that has {@code tasks}. */
@NullMarked
package io.weft.masters.batch;

import org.jspecify.annotations.NullMarked;
