package vk

import (
	"slices"
	"unsafe"
)

// Queue is a VkQueue. It takes one call at a time, those of its command buffers' submissions included.
type Queue struct {
	device *Device
	handle uintptr
	family uint32
}

// queueCreateInfos asks for a queue from each of the families.
func queueCreateInfos(families []int) (infos []deviceQueueCreateInfo) {
	priorities := slices.Repeat([]float32{1}, len(families))
	for i, family := range families {
		if i == 0 || family != families[i-1] {
			infos = append(infos, deviceQueueCreateInfo{
				header:           header{sType: structureTypeDeviceQueueCreateInfo},
				queueFamilyIndex: uint32(family),
				pQueuePriorities: &priorities[0],
			})
		}
		infos[len(infos)-1].queueCount++
	}
	return infos
}

func (d *Device) fetchQueues(infos []deviceQueueCreateInfo) {
	for _, info := range infos {
		d.families = append(d.families, info.queueFamilyIndex)
		for index := range info.queueCount {
			q := &Queue{device: d, family: info.queueFamilyIndex}
			call(d.functions.GetDeviceQueue, d.handle, uintptr(q.family), uintptr(index), uintptr(unsafe.Pointer(&q.handle)))
			d.Queues = append(d.Queues, q)
		}
	}
}

// Await holds back all that is submitted to the queue from now on, until the semaphore
// is signalled. The fence is signalled after that, once the queue's earlier work has ended too.
func (q *Queue) Await(semaphore Semaphore, fence *Fence) error {
	info := submitInfo{
		header:             header{sType: structureTypeSubmitInfo},
		waitSemaphoreCount: 1,
		pWaitSemaphores:    (*uintptr)(&semaphore),
		pWaitDstStageMask:  new(uint32(pipelineStageAllCommandsBit)),
	}
	return check(call(q.device.functions.QueueSubmit, q.handle, 1, uintptr(unsafe.Pointer(&info)), fence.handle))
}

// WaitIdle is vkQueueWaitIdle.
func (q *Queue) WaitIdle() error { return check(call(q.device.functions.QueueWaitIdle, q.handle)) }

// Semaphore is a binary VkSemaphore.
type Semaphore uintptr

// CreateSemaphore makes a semaphore that is not signalled.
func (d *Device) CreateSemaphore() (Semaphore, error) {
	info := semaphoreCreateInfo{header: header{sType: structureTypeSemaphoreCreateInfo}}
	handle, err := d.create(d.functions.CreateSemaphore, &info.header)
	return Semaphore(handle), err
}

// DestroySemaphore is vkDestroySemaphore.
func (d *Device) DestroySemaphore(semaphore Semaphore) {
	d.destroy(d.functions.DestroySemaphore, uintptr(semaphore))
}
