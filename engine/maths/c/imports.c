/* The slots through which a loaded library calls the functions of another, on Windows and Linux. */
#define _GNU_SOURCE
#include <stdint.h>

#include "maths.h"

#if defined(_WIN64)
#include <windows.h>

void list_imports(const void *inside, OnImport *on_import, void *context) {
    HMODULE library;
    DWORD how =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    if (!GetModuleHandleExW(how, inside, &library)) return;
    char *base = (char *)library;
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD table =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (void *)(base + table); table && from->Name; from++) {
        IMAGE_THUNK_DATA *name = (void *)(base + from->OriginalFirstThunk);
        void **slot = (void **)(base + from->FirstThunk);
        for (; from->OriginalFirstThunk && name->u1.AddressOfData; name++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(name->u1.Ordinal)) continue;
            IMAGE_IMPORT_BY_NAME *named = (void *)(base + name->u1.AddressOfData);
            on_import(context, (const char *)named->Name, slot);
        }
    }
}

bool write_slot(void **slot, void *value) {
    DWORD before;
    if (!VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &before)) return false;
    *slot = value;
    VirtualProtect(slot, sizeof *slot, before, &before);
    return true;
}

#elif defined(__linux__) && defined(__LP64__)
#include <link.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uintptr_t inside, base;
    const Elf64_Phdr *dynamic, *read_only;
} Library;

static int take_if_holder(struct dl_phdr_info *loaded, size_t size, void *wanted) {
    (void)size;
    Library found = {.inside = ((Library *)wanted)->inside, .base = loaded->dlpi_addr};
    bool is_holder = false;
    for (int at = 0; at < loaded->dlpi_phnum; at++) {
        const Elf64_Phdr *part = &loaded->dlpi_phdr[at];
        if (part->p_type == PT_DYNAMIC) found.dynamic = part;
        if (part->p_type == PT_GNU_RELRO) found.read_only = part;
        if (part->p_type == PT_LOAD)
            is_holder |= found.inside - (found.base + part->p_vaddr) < part->p_memsz;
    }
    if (is_holder) *(Library *)wanted = found;
    return is_holder;
}

static Library library_at(const void *inside) {
    Library found = {.inside = (uintptr_t)inside};
    dl_iterate_phdr(take_if_holder, &found);
    return found;
}

static uintptr_t entry(Library library, Elf64_Sxword tag) {
    const Elf64_Dyn *each = (void *)(library.base + library.dynamic->p_vaddr);
    while (each->d_tag != DT_NULL && each->d_tag != tag) each++;
    return each->d_tag == tag ? each->d_un.d_val : 0;
}

/* glibc has added the base to such an entry already, and musl has not. */
static void *table(Library library, Elf64_Sxword tag) {
    uintptr_t address = entry(library, tag);
    return (void *)(address < library.base ? library.base + address : address);
}

void list_imports(const void *inside, OnImport *on_import, void *context) {
    static const Elf64_Sxword lists[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    Library library = library_at(inside);
    if (!library.dynamic) return;
    const Elf64_Sym *symbols = table(library, DT_SYMTAB);
    const char *names = table(library, DT_STRTAB);
    for (int list = 0; list < 2; list++) {
        const Elf64_Rela *each = table(library, lists[list][0]);
        for (size_t left = entry(library, lists[list][1]) / sizeof *each; left; left--, each++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(each->r_info)];
            if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
                on_import(context, names + symbol->st_name,
                          (void *)(library.base + each->r_offset));
        }
    }
}

bool write_slot(void **slot, void *value) {
    Library library = library_at(slot);
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)slot & -size;
    /* The loader has locked the pages of this part, but for one that it ends inside. */
    const Elf64_Phdr *part = library.read_only;
    bool is_locked = part && page >= ((library.base + part->p_vaddr) & -size) &&
                     page < ((library.base + part->p_vaddr + part->p_memsz) & -size);
    if (is_locked && mprotect((void *)page, size, PROT_READ | PROT_WRITE)) return false;
    *slot = value;
    if (is_locked) mprotect((void *)page, size, PROT_READ);
    return true;
}

#else

void list_imports(const void *inside, OnImport *on_import, void *context) {
    (void)inside, (void)on_import, (void)context;
}

bool write_slot(void **slot, void *value) {
    (void)slot, (void)value;
    return false;
}

#endif
