@NullMarked
package io.weft.server.doctor;

import org.jspecify.annotations.NullMarked;
