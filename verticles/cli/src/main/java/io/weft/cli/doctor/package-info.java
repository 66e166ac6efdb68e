/** The checks of {@code weft doctor}. They block, and leave nothing changed. */
@NullMarked
package io.weft.cli.doctor;

import org.jspecify.annotations.NullMarked;
